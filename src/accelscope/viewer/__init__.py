"""The timeline's server and page. The data stays here, and the page gets what fits its screen.

The page's times are nanoseconds from the first event, and its event ids are rows of the placement.
"""
