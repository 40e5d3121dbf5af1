# Rscript tests/analysis/panel_reference.R > tests/analysis/panel_reference.json
suppressMessages(library(fixest))
# The same rows as `panel()` in test_absorb.py.
noise <- function(i, k) (i * i * k + i * 7919 + k * k) %% 10007 / 10007 - 0.5
panel <- function(n, firms) {
  i <- as.numeric(0:(n - 1))
  d <- data.frame(person = floor(i^1.25 / n^0.25 / 5), year = 2000 + (i * i) %% 11 + i %% 3)
  d$firm <- ifelse(noise(i, 3) > 0.2, floor((noise(i, 5) + 0.5) * firms), d$person %% firms)
  d$x <- noise(i, 11) + noise(d$person, 13) + d$year / 50
  d$z <- noise(i, 17) + noise(d$firm, 19)
  d$w <- 1 + i %% 4
  d$g <- c("a", "b", "c")[1 + floor(3 * (noise(i, 23) + 0.5))]
  d$state <- d$person %/% 3
  d$y <- d$x - 2 * d$z + (d$g == "b") + 3 * noise(d$person, 13) + noise(d$firm, 29) + noise(i, 31) * (1 + d$w / 2)
  d
}
numbers <- function(x) paste0("[", paste(sprintf("%.12g", x), collapse = ", "), "]")
lines <- character()
record <- function(name, formula, data, vcov, ...) {
  fit <- feols(formula, data, vcov = vcov, fixef.tol = 1e-10, notes = FALSE, ...)
  parts <- list(estimate = coef(fit), std_error = se(fit), p_value = pvalue(fit), n = nobs(fit),
                r_squared = r2(fit, c("r2", "ar2", "wr2")), fitted = head(fitted(fit), 3))
  lines <<- c(lines, paste0(' "', name, '": {', paste0('"', names(parts), '": ', sapply(parts, numbers), collapse = ", "), "}"))
}
small <- panel(900, 40)
record("one", y ~ x + z + g | person, small, "iid")
record("two", y ~ x + z + g | person + year, small, ~person)
record("robust", y ~ x + z + g | person + year, small, "hetero")
record("nested", y ~ x + z + g | person + firm + year, small, ~state, weights = ~w)
record("crossing", y ~ x + z + g | person + year, small, ~firm)
record("two_way", y ~ x + z + g | person + year, small, ~person + year, weights = ~w)
record("two_way_firm", y ~ x + z + g | person + year, small, ~person + firm)
record("iterated", y ~ x + z + g | person + firm + year, panel(12000, 1500), ~person, weights = ~w)
cat("{\n", paste(lines, collapse = ",\n"), "\n}\n", sep = "")
