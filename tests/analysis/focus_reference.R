# Rscript tests/analysis/focus_reference.R > tests/analysis/focus_reference.json
suppressMessages({library(emmeans); library(splines); library(sandwich)})
d <- na.omit(read.csv("data/penguins.csv", stringsAsFactors = TRUE))
d$w <- 1 + d$bill_depth_mm %% 3
d$site <- seq_len(nrow(d)) %% 45
set.seed(1)
numbers <- function(x) paste0("[", paste(sprintf("%.10g", x), collapse = ", "), "]")
lines <- character()
put <- function(name, ...) {
  parts <- list(...)
  body <- paste0('"', names(parts), '": ', sapply(parts, numbers), collapse = ", ")
  lines <<- c(lines, paste0(' "', name, '": {', body, "}"))
}
record <- function(name, grid, method, adjust) {
  means <- as.data.frame(summary(grid, type = "link"))
  pairs <- summary(contrast(grid, method), infer = TRUE, adjust = adjust, type = "link")
  put(name, mean = means$emmean, mean_se = means$SE, estimate = pairs$estimate, std_error = pairs$SE,
      p_adjusted = pairs$p.value, ci_low = pairs$lower.CL, ci_high = pairs$upper.CL)
}
# The mean prediction over the rows, with one column set to each value in turn.
over_rows <- function(fit, name, values, v = vcov(fit), df = df.residual(fit), rows = d, w = rep(1, nrow(rows))) {
  L <- t(sapply(values, function(value) {
    rows[[name]][] <- value
    X <- model.matrix(delete.response(terms(fit)), rows, xlev = fit$xlevels)
    colSums(X * w) / sum(w)
  }))
  grid <- emmobj(drop(L %*% coef(fit)), L %*% v %*% t(L), levels = list(level = values), df = df)
  update(grid, estName = "emmean")
}

crossed <- lm(bill_depth_mm ~ island * sex + island * body_mass_g + ns(flipper_length_mm, 3), d)
equal <- emmeans(crossed, "island")
record("equal_tukey", equal, "revpairwise", "tukey")
record("equal_dunnett", equal, "trt.vs.ctrl", "mvt")
record("equal_holm", equal, "revpairwise", "holm")
record("equal_by_sex", emmeans(crossed, ~ island | sex), "revpairwise", "tukey")
record("equal_hc3", emmeans(crossed, "island", vcov. = vcovHC(crossed, "HC3")), "revpairwise", "tukey")
islands <- levels(d$island)
record("rows_dunnett", over_rows(crossed, "island", islands), "trt.vs.ctrl", "mvt")
record("rows_cluster", over_rows(crossed, "island", islands, vcovCL(crossed, d$site), 44), "revpairwise", "tukey")
record("rows_male", over_rows(crossed, "island", islands, rows = d[d$sex == "male", ]), "revpairwise", "tukey")

logged <- lm(log(body_mass_g) ~ species * sex + bill_length_mm, d, weights = w)
record("weighted_log_equal", emmeans(logged, "species"), "revpairwise", "tukey")
record("weighted_log_rows", over_rows(logged, "species", levels(d$species), w = d$w), "revpairwise", "tukey")

curved <- lm(body_mass_g ~ ns(bill_length_mm, 3) * sex + species, d)
record("at_equal", emmeans(curved, "bill_length_mm", at = list(bill_length_mm = c(38, 45, 50))), "trt.vs.ctrl", "mvt")
moved <- transform(d, bill_length_mm = bill_length_mm + 2)
step <- colMeans(model.matrix(delete.response(terms(curved)), moved) - model.matrix(curved))
put("step", estimate = step %*% coef(curved), std_error = sqrt(step %*% vcov(curved) %*% step))
bend <- anova(lm(body_mass_g ~ bill_length_mm + sex, d), lm(body_mass_g ~ ns(bill_length_mm, 4) + sex, d))
put("nonlinearity", df = bend$Df[2], f = bend$F[2], p_value = bend$`Pr(>F)`[2])

plain <- lm(body_mass_g ~ sex + species + flipper_length_mm, d)
added <- update(plain, . ~ . + sex:species)
record("added", emmeans(added, ~ sex | species), "trt.vs.ctrl", "none")
test <- anova(plain, added)
put("interaction", df = test$Df[2], f = test$F[2], p_value = test$`Pr(>F)`[2])
cat("{\n", paste(lines, collapse = ",\n"), "\n}\n", sep = "")
