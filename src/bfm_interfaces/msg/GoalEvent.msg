# A goal of "instruct" or "prompt" began or ended. Actions do not reach a bag, and these do.

string action
uint32 number   # the same in both events of one goal
string outcome  # empty when it begins; else the name of its error code, which is NONE for done
string text     # what was asked for, or the result's message
