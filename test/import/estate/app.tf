resource "aws_iam_role" "worker" {
  name                = "depot-worker"
  assume_role_policy  = local.trust
  managed_policy_arns = [aws_iam_policy.logs.arn]
  inline_policy {
    name   = "send"
    policy = jsonencode({ Version = "2012-10-17", Statement = [local.may.sqs] })
  }
}

resource "aws_iam_role" "partner" {
  name               = "depot-partner"
  assume_role_policy = local.trust
  tags               = { Token = var.token }
}

resource "aws_iam_role_policy" "partner" {
  name = "by-token"
  role = aws_iam_role.partner.id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [merge(local.may.s3, { Condition = { StringEquals = { "aws:Referer" = var.token } } })]
  })
}

resource "aws_iam_policy" "logs" {
  name   = "depot-logs"
  policy = jsonencode({ Version = "2012-10-17", Statement = [local.may.logs] })
}

resource "aws_iam_instance_profile" "worker" {
  name = "depot-worker"
  role = aws_iam_role.worker.name
}

resource "aws_iam_user" "robot" {
  name = "depot-robot"
}

resource "aws_iam_user_policy" "robot" {
  name   = "read"
  user   = aws_iam_user.robot.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [local.may.s3] })
}

resource "aws_lambda_function" "worker" {
  function_name = "depot-worker"
  role          = aws_iam_role.worker.arn
  runtime       = "nodejs22.x"
  handler       = "index.handler"
  filename      = "code.zip"
  memory_size   = 256
  environment {
    variables = { PASSWORD = "not-a-real-variable" }
  }
}

resource "aws_lambda_permission" "nightly" {
  function_name = aws_lambda_function.worker.function_name
  statement_id  = "nightly"
  action        = "lambda:InvokeFunction"
  principal     = "events.amazonaws.com"
  source_arn    = aws_cloudwatch_event_rule.nightly.arn
}

resource "aws_lambda_event_source_mapping" "work" {
  function_name    = aws_lambda_function.worker.arn
  event_source_arn = aws_sqs_queue.work.arn
  batch_size       = 5
}

resource "aws_cloudwatch_event_rule" "nightly" {
  name                = "depot-nightly"
  schedule_expression = "cron(0 3 * * ? *)"
}

resource "aws_cloudwatch_event_target" "worker" {
  rule  = aws_cloudwatch_event_rule.nightly.name
  arn   = aws_lambda_function.worker.arn
  input = jsonencode({ full = true })
}

resource "aws_cloudwatch_event_target" "work" {
  rule      = aws_cloudwatch_event_rule.nightly.name
  target_id = "work"
  arn       = aws_sqs_queue.work.arn
  input_transformer {
    input_paths    = { time = "$.time" }
    input_template = "\"<time>\""
  }
}

resource "aws_sqs_queue" "work" {
  name                       = "depot-work"
  visibility_timeout_seconds = 0
}

resource "aws_sqs_queue" "dead" {
  name   = "depot-dead"
  policy = jsonencode({ Version = "2012-10-17", Statement = [merge(local.may.sqs, local.partner)] })
}

resource "aws_sqs_queue_policy" "work" {
  queue_url = aws_sqs_queue.work.id
  policy    = jsonencode({ Version = "2012-10-17", Statement = [merge(local.may.sqs, local.partner, { Resource = aws_sqs_queue.work.arn })] })
}

resource "aws_sqs_queue_redrive_policy" "work" {
  queue_url      = aws_sqs_queue.work.id
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.dead.arn, maxReceiveCount = 3 })
}

resource "aws_sqs_queue_redrive_allow_policy" "dead" {
  queue_url            = aws_sqs_queue.dead.id
  redrive_allow_policy = jsonencode({ redrivePermission = "byQueue", sourceQueueArns = [aws_sqs_queue.work.arn] })
}

resource "aws_sns_topic" "alarms" {
  name         = "depot-alarms"
  display_name = "Depot"
}

resource "aws_sns_topic_policy" "alarms" {
  arn    = aws_sns_topic.alarms.arn
  policy = jsonencode({ Version = "2012-10-17", Statement = [merge(local.may.sns, local.partner)] })
}

resource "aws_sns_topic_subscription" "dead" {
  topic_arn            = aws_sns_topic.alarms.arn
  protocol             = "sqs"
  endpoint             = aws_sqs_queue.dead.arn
  raw_message_delivery = true
  filter_policy        = jsonencode({ Ref = ["high"] })
}

resource "aws_cloudwatch_metric_alarm" "dead" {
  alarm_name          = "depot-dead"
  namespace           = "AWS/SQS"
  metric_name         = "ApproximateNumberOfMessagesVisible"
  dimensions          = { QueueName = aws_sqs_queue.dead.name }
  statistic           = "Maximum"
  period              = 300
  evaluation_periods  = 1
  threshold           = 0
  comparison_operator = "GreaterThanThreshold"
  alarm_actions       = [aws_sns_topic.alarms.arn]
}

resource "aws_cloudwatch_log_group" "worker" {
  name = "/aws/lambda/depot-worker"
}

resource "aws_cloudtrail" "audit" {
  name                       = "depot-audit"
  s3_bucket_name             = aws_s3_bucket.legacy.id
  enable_log_file_validation = true
  event_selector {
    read_write_type = "WriteOnly"
  }
}
