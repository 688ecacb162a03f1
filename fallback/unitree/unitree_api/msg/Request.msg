RequestHeader header
string parameter  # JSON
uint8[] binary
