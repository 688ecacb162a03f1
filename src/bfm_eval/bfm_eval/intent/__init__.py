"""The intent campaign: does the robot do what was asked, or stop and say why?"""
