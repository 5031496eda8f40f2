"""Profiles: what an assistant should always know of a person or a team, and the files that hold one."""
