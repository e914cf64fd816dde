//! Copying a slice into a buffer that outlives the frame.
