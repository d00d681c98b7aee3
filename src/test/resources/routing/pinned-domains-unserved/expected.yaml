requests:
  team.test/: "404"
  a.b.team.test/: "404"
  a_b.c.team.test/: "404"
  www.team.test/: team/b:http
  pay.team.test/: "404"
  www.pay.team.test/: "404"
  shop.team.test/: "404"
  www.shop.team.test/: shop/a:http
  myteam.test/: shop/a:http
problems: {}
