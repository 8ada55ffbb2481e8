"""Where independent tasks run, and how far along they are. This imports nothing else of ours."""

lazy from .runner import Progress, Runner, Workers, seeds

__all__ = ["Progress", "Runner", "Workers", "seeds"]
