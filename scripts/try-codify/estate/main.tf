terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region            = "us-east-1"
  s3_use_path_style = true

  default_tags {
    tags = { Product = "library" }
  }
}

variable "catalog_memory" {
  type = number
}

locals {
  services = {
    loans   = { patience = 45 }
    returns = { patience = 20 }
  }
}

module "service" {
  source   = "./modules/service"
  for_each = local.services

  name     = "library-${each.key}"
  patience = each.value.patience
}

resource "aws_sqs_queue" "shard" {
  count = 3

  name = "library-shard-${count.index}"
}

resource "aws_lambda_function" "catalog" {
  function_name = "library-catalog"
  role          = module.service["loans"].role_arn
  filename      = "function.zip"
  handler       = "index.handler"
  runtime       = "nodejs22.x"
  memory_size   = var.catalog_memory
  timeout       = 10 # seconds

  environment {
    variables = { SEARCH_URL = "https://search.library.test" }
  }
}

resource "aws_dynamodb_table" "books" {
  name           = "library-books"
  hash_key       = "isbn"
  read_capacity  = 4
  write_capacity = 2

  attribute {
    name = "isbn"
    type = "S"
  }
}

resource "aws_iam_user" "backup" {
  name = "library-backup"
}

resource "aws_ecs_cluster" "main" {
  name = "library"
}
