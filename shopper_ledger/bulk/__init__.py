"""All profiles at once: as files for a warehouse or a spreadsheet, or as a count of what they hold."""
