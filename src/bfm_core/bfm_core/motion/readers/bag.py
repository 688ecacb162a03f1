

def is_bag(path):
    return False
