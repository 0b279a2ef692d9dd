"""The report as a reader meets it, in headless Chromium. This is a package so that its tests share one browser."""
