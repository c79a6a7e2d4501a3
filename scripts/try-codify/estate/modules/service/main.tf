variable "name" {
  type = string
}

variable "patience" {
  type = number
}

resource "aws_sqs_queue" "inbox" {
  name                       = var.name
  visibility_timeout_seconds = var.patience
}

resource "aws_s3_bucket" "files" {
  bucket = "${var.name}-files"
}

resource "aws_s3_bucket_versioning" "files" {
  bucket = aws_s3_bucket.files.id

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_iam_role" "this" {
  name = var.name
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "lambda.amazonaws.com" }
    }]
  })
}

output "role_arn" {
  value = aws_iam_role.this.arn
}
