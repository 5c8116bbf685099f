"""Sandboxes: bubblewrap and containers behind one `Box`."""
