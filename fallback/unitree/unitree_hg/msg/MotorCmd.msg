uint8 mode  # 1 on, 0 off
float32 q
float32 dq
float32 tau
float32 kp
float32 kd
uint32 reserve
