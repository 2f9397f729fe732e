"""Results as people read them: tables, alarms, item lists and charts."""
