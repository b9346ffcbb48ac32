"""GQA (Hudson and Manning 2019), with GQA-SGL (Yamada et al. 2022)."""
