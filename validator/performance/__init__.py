"""How well the models rank and how well their PDs fit: on a sample, by period and by subgroup."""
