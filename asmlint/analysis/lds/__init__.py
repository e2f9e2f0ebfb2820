"""LDS: races between waves (`races/`), and bank conflicts (`banks.py`)."""
