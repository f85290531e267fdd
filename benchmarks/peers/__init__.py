"""One module per peer. A function named after a core kernel returns ways to run it, and
`surveyed` does so for any kernel of the survey.
"""
