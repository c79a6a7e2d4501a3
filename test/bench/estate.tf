# The estate of estate.ts, which exists already. Terraform imports it, so both tools read the very same resources.
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  skip_metadata_api_check = true
}

variable "each" { type = number }

resource "aws_ssm_parameter" "Parameter" {
  count = var.each
  name  = "/bench/p${count.index}"
  type  = "String"
  value = "v${count.index}"
}

resource "aws_cloudwatch_log_group" "Logs" {
  count             = var.each
  name              = "/bench/l${count.index}"
  retention_in_days = 14
}

resource "aws_iam_role" "Role" {
  count = var.each
  name  = "bench-r${count.index}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "lambda.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

resource "aws_security_group" "Group" {
  count       = var.each
  name        = "bench-g${count.index}"
  description = "web"
  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_sqs_queue" "Queue" {
  count                      = var.each
  name                       = "bench-q${count.index}"
  visibility_timeout_seconds = 60
  max_message_size           = 1048576
}
