"""Records of rain, and the calendars whose months they are summed into."""
