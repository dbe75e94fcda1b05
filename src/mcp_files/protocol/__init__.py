"""The rules of file transfer, with no I/O, no clock and no SDK. Port this package first."""
