# Remake reference.json with: Rscript tests/analysis/reference.R
suppressMessages({library(car); library(lmtest); library(sandwich); library(leaps); library(splines)})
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
  list(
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
bases <- c("poly(flipper_length_mm, 3)", "ns(flipper_length_mm, 4)", "bs(flipper_length_mm, 5)", "scale(flipper_length_mm)")
stepped <- step(lm(body_mass_g ~ flipper_length_mm + bill_depth_mm + island + year + species * sex, d), trace = 0)
writeLines(jsonlite::toJSON(auto_unbox = TRUE, digits = 12, pretty = TRUE, list(
  plain = each(FALSE), weighted = each(TRUE),
  bases = sapply(bases, function(term) unname(coef(lm(reformulate(term, "body_mass_g"), d))), simplify = FALSE),
  backward = attr(terms(stepped), "term.labels"),
  box_cox = unname(powerTransform(lm(I((body_mass_g / 1000)^4) ~ flipper_length_mm + species + sex, d))$lambda)
)), "tests/analysis/reference.json")
