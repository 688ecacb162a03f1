# How a node was started. Each sends one, latched, so that every bag says what ran.

string node        # its name, without the namespace
string parameters  # a JSON object of all of them
string model_name  # of the bundle that it holds, if any
string model_hash
