# Rscript tests/analysis/cluster_reference.R > tests/analysis/cluster_reference.json
suppressMessages(library(clubSandwich))
# The same rows as `states()` in test_few_clusters.py.
noise <- function(i, k) (i * i * k + i * 7919 + k * k) %% 10007 / 10007 - 0.5
i <- as.numeric(0:239)
d <- data.frame(row = i, state = floor(9 * (i / 240)^1.5), year = (i * i + i %/% 7) %% 23, w = 1 + i %% 4)
d$size <- 1 + d$state %% 4
d$x <- noise(i, 11) + noise(d$state, 13)
d$t <- (d$state %in% c(1, 4, 6)) * (d$year > 8)
d$era <- d$year %/% 6
d$y <- d$x + 0.2 * d$t + noise(d$state, 29) + noise(d$year, 5) + noise(i, 31) * (1 + d$w / 2)
numbers <- function(x) paste0("[", paste(sprintf("%.12g", x), collapse = ", "), "]")
lines <- character()
record <- function(name, fit, cluster = d$state) {
  V <- vcovCR(fit, cluster, "CR2", inverse_var = TRUE)
  each <- coef_test(fit, V, coefs = 2:3)
  parts <- list(std_error = each$SE, df = each$df_Satt, p_value = each$p_Satt,
                joint = Wald_test(fit, constrain_zero(2:3), V, test = "HTZ")$p_val)
  lines <<- c(lines, paste0(' "', name, '": {', paste0('"', names(parts), '": ', sapply(parts, numbers), collapse = ", "), "}"))
}
record("pooled", lm(y ~ x + t, d))
record("cluster_weights", lm(y ~ x + t, d, weights = size))
record("row_weights", lm(y ~ x + t, d, weights = w))
record("scaled_rows", lm(I(y * sqrt(w)) ~ 0 + sqrt(w) + I(x * sqrt(w)) + I(t * sqrt(w)), d))
record("state", lm(y ~ x + t + factor(state), d))
record("year", lm(y ~ x + t + factor(year), d))
record("state_era", lm(y ~ x + t + factor(state) + factor(era), d, weights = size))
record("state_year", lm(y ~ x + t + factor(state) + factor(year), d, weights = size))
record("rows", lm(y ~ x + t + factor(state) + factor(year), d, weights = w), d$row)
cat("{\n", paste(lines, collapse = ",\n"), "\n}\n", sep = "")
