uint8 mode_pr  # 0 addresses ankles and waist as pitch and roll
uint8 mode_machine
MotorCmd[35] motor_cmd
uint32[4] reserve
uint32 crc
