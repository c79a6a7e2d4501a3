resource "aws_vpc" "main" {
  cidr_block = "10.40.0.0/16"
}

resource "aws_security_group" "front" {
  name   = "library-front"
  vpc_id = aws_vpc.main.id

  ingress {
    description = "Readers"
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_lb_target_group" "front" {
  name     = "library-front"
  vpc_id   = aws_vpc.main.id
  protocol = "HTTP"
  port     = 8080
}

resource "aws_route53_zone" "main" {
  name = "library.test"
}

resource "aws_route53_record" "front" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www"
  type    = "A"
  ttl     = 300
  records = ["198.51.100.7"]
}
