"""Arguments and printing. A command imports torch only when it runs."""
