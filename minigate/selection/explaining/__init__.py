"""The evidence for the columns that were kept. Start at dossier.py."""
