"""The operator's tools: the viewer, teleoperation, recording, reports, replay and the doctor."""
