"""What every trained network shares: its pictures, its settings, and the one training loop."""
