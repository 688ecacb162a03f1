def get_up_clips(teacher):
    return []
