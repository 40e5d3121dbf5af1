# Remake reference.json with: Rscript tests/analysis/reference.R
suppressMessages({library(car); library(lmtest); library(sandwich); library(leaps); library(splines); library(clubSandwich)})
d <- na.omit(read.csv("data/penguins.csv"))
d$w <- d$bill_length_mm / 40
d$nest <- (seq_len(nrow(d)) - 1) %/% 7
se <- function(v) unname(sqrt(diag(v)))
each <- function(weighted) {
  d$used <- if (weighted) d$w else 1
  m <- lm(body_mass_g ~ flipper_length_mm + bill_depth_mm + species + sex, d, weights = used)
  crossed <- lm(body_mass_g ~ flipper_length_mm + species + sex + species:sex + flipper_length_mm:sex, d, weights = used)
  # The same fit as plain least squares, for tests that take no weights.
  x <- model.matrix(m) * sqrt(d$used); y <- d$body_mass_g * sqrt(d$used); plain <- lm(y ~ 0 + x)
  worst <- order(-cooks.distance(m))[1:10]
  lag <- floor(4 * (nrow(d) / 100)^(2 / 9))
  cells <- update(m, . ~ interaction(flipper_length_mm, bill_depth_mm, species, sex, drop = TRUE))
  d$f <- fitted(m) / 1000
  subsets <- summary(regsubsets(body_mass_g ~ flipper_length_mm + bill_depth_mm + bill_length_mm + year + sex, d, weights = d$used))
  # Weights are precisions, so CR2's working model is that of the rescaled rows, as with inverse_var = TRUE.
  cr2 <- vcovCR(plain, cluster = seq_along(y), type = "CR2")
  satterthwaite <- coef_test(plain, cr2, test = "Satterthwaite")
  htz <- function(columns) unname(unlist(Wald_test(plain, constrain_zero(columns), cr2, test = "HTZ")[c("Fstat", "p_val")]))
  few <- d[c(1:8, 200), ]; few$dose <- c(1, 1, 2, 2, 3, 3, 4, 4, 5)
  list(
    cr2 = satterthwaite$SE, cr2_df = satterthwaite$df_Satt, cr2_p = satterthwaite$p_Satt,
    cr2_species = htz(4:5), cr2_slopes = htz(2:6),
    lack_of_fit_few = unname(unlist(anova(lm(body_mass_g ~ dose, few, weights = used), lm(body_mass_g ~ factor(dose), few, weights = used))[2, c("F", "Pr(>F)")])),
    estimate = unname(coef(m)), classical = se(vcov(m)), r_squared = summary(m)$r.squared,
    adj_r_squared = summary(m)$adj.r.squared, aic = AIC(m), bic = BIC(m), log_likelihood = as.numeric(logLik(m)),
    press = sum(rstandard(m, type = "predictive")^2),
    hc0 = se(vcovHC(m, "HC0")), hc1 = se(vcovHC(m, "HC1")), hc2 = se(vcovHC(m, "HC2")), hc3 = se(vcovHC(m, "HC3")),
    cluster = se(vcovCL(m, d$nest, type = "HC1")), hac = se(NeweyWest(m, lag, prewhite = FALSE, adjust = TRUE)),
    type1 = head(anova(crossed)$`Sum Sq`, -1), type2 = head(Anova(crossed)$`Sum Sq`, -1),
    type2_hc3 = head(Anova(crossed, white.adjust = "hc3")$F, -1),
    gvif = unname(vif(m)[, 1]^(1 / vif(m)[, 2])),
    hypothesis = linearHypothesis(m, c("flipper_length_mm = 20", "2 * bill_depth_mm - sexmale = 5"))$F[2],
    rows = worst, leverage = unname(hatvalues(m)[worst]), studentized = unname(rstandard(m)[worst]),
    rstudent = unname(rstudent(m)[worst]), cooks_d = unname(cooks.distance(m)[worst]), dffits = unname(dffits(m)[worst]),
    covratio = unname(covratio(m)[worst]), dfbetas = unname(dfbetas(m)[worst[1], ]),
    outlier_p = unname(outlierTest(m, cutoff = Inf)$bonf.p[1]),
    ci = unname(predict(m, d[worst, ], interval = "confidence")[, 2]),
    pi = unname(predict(m, d[worst, ], interval = "prediction", weights = d$used[worst])[, 3]),
    reset = anova(m, update(m, . ~ . + I(f^2) + I(f^3), data = d))$F[2],
    curvature = anova(m, update(m, . ~ . + I(bill_depth_mm^2) + I(bill_depth_mm^3)))$F[2],
    lack_of_fit = anova(m, cells)$F[2],
    breusch_pagan = if (weighted) nrow(d) * summary(update(m, I(residuals(plain)^2) ~ ., weights = NULL))$r.squared else unname(bptest(m)$statistic),
    shapiro = unname(unlist(shapiro.test(residuals(plain))[1:2])),
    durbin_watson = unname(dwtest(plain)$statistic), breusch_godfrey = unname(bgtest(plain)$statistic),
    condition = kappa(scale(scale(model.matrix(m)[, -1], apply(model.matrix(m)[, -1], 2, weighted.mean, d$used), FALSE) * sqrt(d$used), FALSE), exact = TRUE),
    cp = subsets$cp
  )
}
# Too many rows for the exact degrees of freedom, with groups of 5 and of 150. Sines stand in for random numbers.
i <- 1:2400
long <- data.frame(x = sin(i)^3, g = ifelse(i <= 5, "c", ifelse(i <= 155, "b", "a")), y = sin(i^2))
long <- lm(y ~ x + g, long); long_cr2 <- vcovCR(long, cluster = i, type = "CR2")
bases <- c("poly(flipper_length_mm, 3)", "ns(flipper_length_mm, 4)", "bs(flipper_length_mm, 5)", "scale(flipper_length_mm)")
stepped <- step(lm(body_mass_g ~ flipper_length_mm + bill_depth_mm + island + year + species * sex, d), trace = 0)
writeLines(jsonlite::toJSON(auto_unbox = TRUE, digits = 12, pretty = TRUE, list(
  plain = each(FALSE), weighted = each(TRUE),
  bases = sapply(bases, function(term) unname(coef(lm(reformulate(term, "body_mass_g"), d))), simplify = FALSE),
  long_df = coef_test(long, long_cr2, test = "Satterthwaite")$df_Satt,
  long_f = Wald_test(long, constrain_zero(3:4), long_cr2, test = "HTZ")$Fstat,
  backward = attr(terms(stepped), "term.labels"),
  box_cox = unname(powerTransform(lm(I((body_mass_g / 1000)^4) ~ flipper_length_mm + species + sex, d))$lambda)
)), "tests/analysis/reference.json")
