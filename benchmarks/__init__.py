"""Speed and quality, measured beside the usual libraries on a prices file that you supply."""
