"""Finding, pairing, reading and writing scans. Every file comes in and goes out through this package."""
