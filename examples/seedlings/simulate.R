# Writes heights.csv as a German spreadsheet program would save it.
set.seed(4)
sites <- c("Ahrweiler", "Bad Tölz", "Coburg", "Düren", "Eifel, Nord", "Freising", "Görlitz", "Hameln")
counts <- c(12, 9, 3, 10, 8, 2, 11, 6)
level <- rnorm(8, mean = 24, sd = 3)

lines <- "Seedling heights, simulated;;;"
for (j in seq_along(sites)) {
  shade <- round(runif(counts[j]), 2)
  height <- sprintf("%.1f", rnorm(counts[j], level[j] - 4 * shade, sd = 2))
  lost <- j == 2 & seq_along(height) == 4
  rows <- paste(sites[j], shade, ifelse(lost, "", height), ifelse(lost, "eaten by deer", ""), sep = ";")
  lines <- c(lines, ";;;", if (j == 1) "Site;Shade;Height;Notes", chartr(".", ",", rows))
}
writeLines(lines, "heights.csv", sep = "\r\n")
