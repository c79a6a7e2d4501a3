# Most of the types that the importer maps, in the old styles and the new. terraform.tfstate is its state, as applied
# to the local cloud. To apply it again, put any code.zip beside it.
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region                  = "us-east-1"
  s3_use_path_style       = true
  skip_metadata_api_check = true
  default_tags {
    tags = { Project = "depot" }
  }
}

variable "token" {
  default   = "not-a-real-token"
  sensitive = true
}

locals {
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
  may = { for action in ["s3:GetObject", "sqs:SendMessage", "logs:PutLogEvents", "secretsmanager:GetSecretValue", "ecr:BatchGetImage", "dynamodb:GetItem", "sns:Publish"] :
    split(":", action)[0] => { Effect = "Allow", Action = action, Resource = "*" }
  }
  partner = { Principal = { AWS = "arn:aws:iam::111122223333:root" } }
}

resource "aws_sqs_queue" "replica" {
  region        = "eu-west-1"
  name          = "depot-replica"
  delay_seconds = 5
}
