# For tests that leave the simulator paused while a browser, a program or another stack is at work.
/**/sim: {ros__parameters: {state_period_ms: 20}}
/**/bridge: {ros__parameters: {state_timeout: 600.0}}
/**/safety: {ros__parameters: {state_timeout: 600.0}}
/**/planner: {ros__parameters: {silence_timeout: 600.0}}
