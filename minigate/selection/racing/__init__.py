"""Gates and a network, trained under a budget. Start at race.py; fixed.py is for a given k."""
