# Rscript tests/model/mice_reference.R, from the repository's root, prints MICE of test_imputation.py.
suppressMessages(library(mice))
data <- na.omit(read.csv("data/penguins.csv", stringsAsFactors = TRUE, na.strings = c("", "NA")))
data <- data[c("body_mass_g", "flipper_length_mm", "bill_depth_mm", "sex", "species")]
row <- seq_len(nrow(data))
data$flipper_length_mm[row %% 3 == 0 & data$body_mass_g > 3600] <- NA
data$bill_depth_mm[row %% 5 == 0] <- NA
data$sex[row %% 7 == 0] <- NA
data$species[row %% 11 == 0] <- NA
imputed <- mice(data, m = 200, seed = 1, printFlag = FALSE)
fits <- with(imputed, lm(body_mass_g ~ flipper_length_mm + bill_depth_mm + sex + species))
print(with(pool(fits)$pooled, data.frame(term, estimate, std_error = sqrt(t), between = b))[-1, ], digits = 5)
