"""Results for people: an HTML page, and marked text for a terminal."""
