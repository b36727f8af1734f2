"""Double circles, anchors, deltas and the rubber sheet."""
