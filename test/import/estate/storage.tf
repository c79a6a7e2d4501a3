resource "aws_s3_bucket" "site" {
  bucket = "depot-site"
}

resource "aws_s3_bucket_public_access_block" "site" {
  bucket            = aws_s3_bucket.site.id
  block_public_acls = true
}

resource "aws_s3_bucket_ownership_controls" "site" {
  bucket = aws_s3_bucket.site.id
  rule {
    object_ownership = "BucketOwnerPreferred"
  }
}

resource "aws_s3_bucket_acl" "site" {
  bucket     = aws_s3_bucket_ownership_controls.site.id
  acl        = "private"
  depends_on = [aws_s3_bucket_public_access_block.site]
}

resource "aws_s3_bucket_cors_configuration" "site" {
  bucket = aws_s3_bucket.site.id
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["https://example.com"]
    expose_headers  = ["ETag"]
    max_age_seconds = 600
  }
}

resource "aws_s3_bucket_website_configuration" "site" {
  bucket = aws_s3_bucket.site.id
  index_document {
    suffix = "index.html"
  }
  routing_rule {
    condition {
      key_prefix_equals = "old/"
    }
    redirect {
      replace_key_prefix_with = "new/"
    }
  }
}

resource "aws_s3_bucket_logging" "site" {
  bucket        = aws_s3_bucket.site.id
  target_bucket = aws_s3_bucket.legacy.id
  target_prefix = "site/"
}

resource "aws_s3_bucket_notification" "site" {
  bucket      = aws_s3_bucket.site.id
  eventbridge = true
  queue {
    queue_arn     = aws_sqs_queue.work.arn
    events        = ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"]
    filter_suffix = ".html"
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "site" {
  bucket = aws_s3_bucket.site.id
  rule {
    id     = "archive"
    status = "Enabled"
    filter {
      and {
        prefix = "media/"
        tags   = { Tier = "cold" }
      }
    }
    transition {
      days          = 30
      storage_class = "GLACIER"
    }
    noncurrent_version_expiration {
      noncurrent_days = 7
    }
  }
}

resource "aws_s3_bucket" "legacy" {
  bucket = "depot-legacy"
  policy = jsonencode({ Version = "2012-10-17", Statement = [merge(local.may.s3, local.partner, { Resource = "arn:aws:s3:::depot-legacy/*" })] })
  versioning {
    enabled = true
  }
  lifecycle_rule {
    id                                     = "expire"
    enabled                                = true
    prefix                                 = "site/"
    abort_incomplete_multipart_upload_days = 3
    expiration {
      days = 60
    }
  }
}

resource "aws_dynamodb_table" "stock" {
  name             = "depot-stock"
  hash_key         = "sku"
  read_capacity    = 5
  write_capacity   = 2
  stream_enabled   = true
  stream_view_type = "NEW_IMAGE"
  attribute {
    name = "sku"
    type = "S"
  }
  attribute {
    name = "shelf"
    type = "N"
  }
  global_secondary_index {
    name            = "by-shelf"
    hash_key        = "shelf"
    projection_type = "KEYS_ONLY"
    read_capacity   = 1
    write_capacity  = 1
  }
  ttl {
    attribute_name = "expires"
    enabled        = true
  }
}

resource "aws_dynamodb_resource_policy" "stock" {
  resource_arn = aws_dynamodb_table.stock.arn
  policy       = jsonencode({ Version = "2012-10-17", Statement = [merge(local.may.dynamodb, local.partner)] })
}

resource "aws_ecr_repository" "images" {
  name = "depot"
}

resource "aws_ecr_lifecycle_policy" "images" {
  repository = aws_ecr_repository.images.name
  policy = jsonencode({
    rules = [{
      rulePriority = 1
      selection    = { tagStatus = "any", countType = "imageCountMoreThan", countNumber = 20 }
      action       = { type = "expire" }
    }]
  })
}

resource "aws_ecr_repository_policy" "images" {
  repository = aws_ecr_repository.images.name
  policy     = jsonencode({ Version = "2012-10-17", Statement = [merge(local.may.ecr, local.partner)] })
}

resource "aws_secretsmanager_secret" "api" {
  name = "depot/api"
}

resource "aws_secretsmanager_secret_version" "api" {
  secret_id     = aws_secretsmanager_secret.api.id
  secret_string = "not-a-real-secret"
}

resource "aws_secretsmanager_secret_policy" "api" {
  secret_arn = aws_secretsmanager_secret.api.arn
  policy     = jsonencode({ Version = "2012-10-17", Statement = [merge(local.may.secretsmanager, local.partner)] })
}

resource "aws_ssm_parameter" "mode" {
  name           = "/depot/mode"
  type           = "String"
  insecure_value = "fast"
}

resource "aws_kms_key" "data" {}

resource "aws_kms_key_policy" "data" {
  key_id = aws_kms_key.data.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "kms:*", Resource = "*", Principal = { AWS = "arn:aws:iam::000000000000:root" } },
      merge({ Effect = "Allow", Action = "kms:Decrypt", Resource = "*" }, local.partner),
    ]
  })
}
