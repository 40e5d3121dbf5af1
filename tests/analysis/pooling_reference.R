# mice's pooling of the completed sets that test_pooling.py makes.
# Usage: Rscript pooling_reference.R > pooling_reference.json
suppressMessages({library(mice); library(mitml); library(sandwich)})
i <- 1:90
data <- data.frame(x = 3 * sin(i * 1.3), z = cos(i * 0.7), g = c("a", "b", "c")[i %% 3 + 1], w = 1 + i %% 4, c = i %% 15)
data$y <- with(data, 1 + 0.2 * x + z + 0.5 * (g == "b") + (1 + abs(z)) * sin(i^2))
gaps <- i %% 4 == 1
sets <- lapply(1:6, function(k) within(data, x[gaps] <- x[gaps] + 2 * cos(i[gaps] * k + k^2)))
fits <- function(formula) lapply(sets, function(one) lm(formula, one))
table <- function(pooled) as.list(cbind(summary(pooled)[c("estimate", "std.error", "df", "p.value")], fmi = pooled$pooled$fmi))
joint <- function(full, null) D1(as.mira(fits(full)), as.mira(fits(null)))$result[c(1, 4)]
scalar <- function(estimates, variances, df) {
  pooled <- pool.scalar(estimates, variances, n = df + 1, k = 1)
  c(pooled$qbar, sqrt(pooled$t), pooled$df, pooled$fmi)
}
robust <- function(covariance, df) {
  each <- fits(y ~ x + z + g)
  scalar(sapply(each, function(one) coef(one)["x"]), sapply(each, function(one) covariance(one)["x", "x"]), df)
}
combined <- function(each, L) {
  scalar(sapply(each, function(one) L %*% coef(one)), sapply(each, function(one) L %*% vcov(one) %*% L), each[[1]]$df)
}
mean_x <- mean(sapply(sets, function(one) mean(one$x)))
cat(jsonlite::toJSON(pretty = TRUE, digits = 12, list(
  coefficients = table(pool(as.mira(fits(y ~ x + z + g)))),
  weighted = table(pool(as.mira(lapply(sets, function(one) lm(y ~ x + z + g, one, weights = w))))),
  smaller = table(pool(as.mira(fits(y ~ x)))),
  term_g = joint(y ~ x + z + g, y ~ x + z),
  x_and_z = joint(y ~ x + z + g, y ~ g),
  overall = joint(y ~ x + z + g, y ~ 1),
  interaction = joint(y ~ x * g + z, y ~ x + g + z),
  x_minus_z = combined(fits(y ~ x + z + g), c(0, 1, -1, 0, 0)),
  b_minus_a = combined(fits(y ~ x + g + z + x:g), c(0, 0, 1, 0, 0, mean_x, 0)),
  mean_b = combined(fits(y ~ x + g + z + x:g), c(1, mean_x, 1, 0, mean(data$z), mean_x, 0)),
  hc3 = robust(function(one) vcovHC(one, "HC3"), 85),
  cluster = robust(function(one) vcovCL(one, data$c, type = "HC1"), 14),
  hac = robust(function(one) NeweyWest(one, lag = 3, prewhite = FALSE, adjust = TRUE), 85)
)), "\n")
