int64 id  # repeated in the response
int64 api_id
