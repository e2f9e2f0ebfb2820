"""LDS: races between waves (`races.py`), and bank conflicts (`banks.py`)."""
