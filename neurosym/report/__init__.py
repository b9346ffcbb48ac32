"""Results as people read them: HTML reports, tables and pictures."""
