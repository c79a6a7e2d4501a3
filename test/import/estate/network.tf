resource "aws_vpc" "main" {
  cidr_block = "10.40.0.0/16"
}

resource "aws_ec2_tag" "cluster" {
  resource_id = aws_vpc.main.id
  key         = "Cluster"
  value       = "blue"
}

resource "aws_subnet" "public" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.40.1.0/24"
  map_public_ip_on_launch = true
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_route_table" "inline" {
  vpc_id = aws_vpc.main.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}

resource "aws_route_table" "split" {
  vpc_id = aws_vpc.main.id
}

resource "aws_route" "out" {
  route_table_id         = aws_route_table.split.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_route_table_association" "public" {
  subnet_id      = aws_subnet.public.id
  route_table_id = aws_route_table.inline.id
}

resource "aws_security_group" "app" {
  name   = "depot-app"
  vpc_id = aws_vpc.main.id
}

resource "aws_security_group" "cache" {
  name   = "depot-cache"
  vpc_id = aws_vpc.main.id
  ingress {
    protocol        = "tcp"
    from_port       = 6379
    to_port         = 6379
    security_groups = [aws_security_group.app.id]
    self            = true
  }
}

resource "aws_security_group_rule" "office" {
  type              = "ingress"
  security_group_id = aws_security_group.app.id
  protocol          = "tcp"
  from_port         = 0
  to_port           = 1024
  cidr_blocks       = ["192.0.2.0/24", "198.51.100.0/24"]
}

resource "aws_vpc_security_group_egress_rule" "to_cache" {
  security_group_id            = aws_security_group.app.id
  referenced_security_group_id = aws_security_group.cache.id
  ip_protocol                  = "tcp"
  from_port                    = 6379
  to_port                      = 6379
}

resource "aws_vpc_security_group_ingress_rule" "on_anothers_group" {
  security_group_id = aws_vpc.main.default_security_group_id
  cidr_ipv4         = "10.40.0.0/16"
  ip_protocol       = "-1"
}
