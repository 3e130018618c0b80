"""Drug screens in hanging drops: their design, their plan, and what their lids show."""
