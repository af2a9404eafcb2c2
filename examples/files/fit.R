# Run in this folder, with a server at CHAINMILL_URL.
library(httr)
server <- Sys.getenv("CHAINMILL_URL", "http://localhost:8080")

reply <- POST(paste0(server, "/v1/jobs?wait=5m"),
              body = list(model = upload_file("reaction.stan"), data = upload_file("reaction.csv")))
job <- content(reply, as = "parsed", type = "application/json")
if (http_error(reply)) stop(job$detail)

url <- paste0(server, "/v1/jobs/", job$id, "/draws?format=csv&variables=mu,slope,sigma")
draws <- posterior::as_draws_df(read.csv(url, check.names = FALSE))
print(posterior::summarise_draws(draws))
print(unlist(job$result$labels$group))
