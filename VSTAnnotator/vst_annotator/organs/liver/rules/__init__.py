"""The rules that answer the measured terms of `liver-ct`."""
